declare module "virtual:catalogue" {
  const catalogue: import("lateen").Catalogue;
  export default catalogue;
}
