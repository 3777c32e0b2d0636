"""Names what each operation of a disassembled stream asks of the hardware, leaving out sizes and addresses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

type Registers = defaultdict[str, int]

MEMORY, CHAINED = 0, 2
ROUNDINGS = {
    False: ("double", "truncating", "natural"),
    True: ("double", "natural", "asymmetric", "symmetric", "toward-zero", "downward"),
}
U55_FUNCTIONS = {3: "built-in tanh", 4: "built-in sigmoid"}
U85_FUNCTIONS = {10: "tanh table", 11: "sigmoid table"}
UNARY = ("absolute", "leaky", "leading zeros", "not")


def bits(word: int, first: int, count: int = 1) -> int:
    return (word >> first) & ((1 << count) - 1)


class Operation:
    def __init__(self, name: str, registers: Registers, is_u85: bool) -> None:
        self.name, self.registers, self.is_u85 = name, registers, is_u85
        self.is_elementwise = registers["OP"] == 1

    def width(self, operand: str) -> int:
        return 8 << bits(self.registers[f"{operand}_PRECISION"], 1 if operand == "OFM" else 2, 2)

    def storage(self, operand: str) -> int:
        if self.is_u85:
            return bits(self.registers[f"{operand}_PRECISION"], 14, 2)
        return 3 * bits(self.registers["IFM2_BROADCAST"], 7) if operand == "IFM2" else MEMORY

    def operands(self) -> list[str]:
        is_binary = self.is_elementwise and not any(word in self.name for word in UNARY)
        return ["IFM", "OFM", *(["IFM2"] if is_binary or self.name == "matrix product" else [])]

    def extent(self, operand: str, axis: str) -> int:
        r = self.registers
        if operand == "OFM" or self.is_elementwise:
            repeats = operand != "OFM" and bits(r[f"{operand}_BROADCAST"], ("HEIGHT", "WIDTH", "DEPTH").index(axis))
            return 1 if repeats else r[f"OFM_{axis}_M1"] + 1
        return (r["IFM_DEPTH_M1"] if axis == "DEPTH" else r[f"OFM_{axis}_M1"]) + 1

    def map_uses(self, operand: str) -> Iterator[str]:
        r, role = self.registers, "output" if operand == "OFM" else "input"
        if r[f"{operand}_ZERO_POINT"]:
            is_byte = -128 <= r[f"{operand}_ZERO_POINT"] <= 255
            yield f"a zero point {'' if is_byte else 'beyond 8 bits '}on a {self.width(operand)}-bit {role}"
        if self.storage(operand) != MEMORY:
            place = "chained" if self.storage(operand) == CHAINED else "scalar"
            yield f"{self.name}: a {place} {role}"
            yield f"a {place} {self.width(operand)}-bit {role}"
            return
        if bits(r[f"{operand}_PRECISION"], 6):
            yield f"{self.name}: an {role} in bricks{', of 32 bits' if self.width(operand) == 32 else ''}"
        elif not (operand == "OFM" and self.is_u85 and bits(r["OFM_PRECISION"], 11, 3)):
            height, width = self.extent(operand, "HEIGHT"), self.extent(operand, "WIDTH")
            down, across = r[f"{operand}_STRIDE_Y"], r[f"{operand}_STRIDE_X"]
            if min(down, across) < 0:
                yield f"an {role} with a negative stride"
            elif width > 1 and across < self.extent(operand, "DEPTH") * self.width(operand) // 8:
                yield f"an {role} whose pixels overlap"
            elif min(height, width) > 1 and down < across:
                yield f"an {role} whose rows are closer than its columns"
        for axis, register in (("HEIGHT", "HEIGHT0_M1"), ("WIDTH", "WIDTH0_M1")):
            if r[f"{operand}_{register}"] + 1 < self.extent(operand, axis) and not bits(r["OFM_PRECISION"], 11, 3):
                yield f"an {role} in two tiles along its {axis.lower()}"

    def output_uses(self) -> Iterator[str]:
        r = self.registers
        sizes = f"{self.width('IFM')} to {self.width('OFM')} bits"
        yield f"{self.name}: {sizes}"
        rounding = r["OFM_SCALE rounding"] if self.is_u85 else bits(r["OFM_PRECISION"], 14, 2)
        yield f"{self.name}: {ROUNDINGS[self.is_u85][rounding]} rounding"
        if bits(r["OFM_PRECISION"], 8) and (r["OFM_SCALE"], r["OFM_SCALE shift"]) != (1, 0):
            yield f"{self.name}: a {'shift' if r['OFM_SCALE'] == 1 else 'scale'}, from {self.width('IFM')} bits"
        if function := bits(r["ACTIVATION"], 0, 5):
            table = (U85_FUNCTIONS if self.is_u85 else U55_FUNCTIONS).get(function, f"{self.width('OFM')}-bit table")
            yield f"{self.name}: a {table}"
        if self.is_u85 and (order := bits(r["OFM_PRECISION"], 9, 5)):
            yield f"{self.name}: {'reversal' if order < 4 else 'transposition'} {order if order < 4 else order // 4}"

    def elementwise_uses(self) -> Iterator[str]:
        r = self.registers
        if "IFM2" not in self.operands():
            return
        for operand in ("IFM", "IFM2") if self.is_u85 else ("IFM2",):
            if axes := bits(r[f"{operand}_BROADCAST"], 0, 3):
                yield f"{operand} broadcast along {''.join(a for i, a in enumerate('HWC') if bits(axes, i))}"
            if self.is_u85 and r[f"{operand}_SCALE"] != 1 << r[f"{operand}_SCALE shift"]:
                yield f"{self.name}: a scaled {self.width(operand)}-bit input"
        if not self.is_u85 and bits(r["IFM2_BROADCAST"], 6):
            yield f"{self.name}: swapped operands"
        if not self.is_u85 and self.name in ("add", "subtract"):
            mode = bits(r["IFM_PRECISION"], 8, 2)
            kind = (
                "one rescaled" if mode else "equal factors" if r["OPA_SCALE"] == r["OPB_SCALE"] else "unequal factors"
            )
            yield f"{self.name}: {kind}, of {self.width('IFM')} bits"

    def window_uses(self) -> Iterator[str]:
        r = self.registers
        size = "wide" if bits(r["ACC_FORMAT"], 0, 2) else "32-bit"
        yield f"{self.name}: {self.width('IFM')} bits in {size} accumulators"
        if r["IFM_UPSCALE"]:
            yield f"{self.name}: upscaling by {('', 'repeats', 'zeros')[r['IFM_UPSCALE']]}"
        if bits(r["KERNEL_STRIDE"], 3, 2) and "resize" not in self.name:
            yield f"{self.name}: dilation"
        if self.is_u85:
            yield f"{self.name}: micro-block {bits(r['ACC_FORMAT'], 8, 3)}, from {self.width('IFM')} bits"
        if self.name == "convolution":
            order = "part-kernel-first" if bits(r["KERNEL_STRIDE"], 2) else "depth-first"
            yield f"convolution: {order}, weight format {r['WEIGHT_FORMAT']:#x}, from {self.width('IFM')} bits"

    def uses(self) -> Iterator[str]:
        for operand in self.operands():
            yield from self.map_uses(operand)
        yield from self.output_uses()
        yield from self.elementwise_uses() if self.is_elementwise else self.window_uses()


def name_of(command: str, text: str) -> str:
    if command in ("OP_CONV", "OP_DEPTHWISE"):
        return "depthwise" if command == "OP_DEPTHWISE" else "matrix product" if text.startswith("1") else "convolution"
    return text.partition("(")[2].removesuffix(")") or f"resize {text}"


def uses_of(lines: Iterable[str], is_u85: bool) -> Iterator[str]:
    registers: Registers = defaultdict(int)
    for line in lines:
        command, _, text = line.partition(" ")
        words = text.replace(",", "").split()
        if command in ("OP_CONV", "OP_DEPTHWISE", "OP_POOL", "OP_ELEMENTWISE", "OP_RESIZE"):
            registers["OP"] = command == "OP_ELEMENTWISE"
            yield from Operation(name_of(command, text), registers, is_u85).uses()
        elif command == "OP_DMA_START":
            source, destination = (registers[f"DMA0_{side}_REGION"] & ~7 for side in ("SRC", "DST"))
            yield f"a transfer with the modes {source:#x} and {destination:#x}"
        else:
            value = int(words[0], 0)
            registers[command] = value - (1 << value.bit_length()) if "STRIDE_" in command and value >> 31 else value
            if len(words) > 2:
                registers[f"{command} shift"] = int(words[2])
            if len(words) > 4:
                registers[f"{command} rounding"] = int(words[4])
