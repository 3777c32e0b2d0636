add_executable(lateen_wasm bindings.cpp script_host.cpp ${cold_sources})
group_by_folder(lateen_wasm)
target_compile_options(lateen_wasm PRIVATE -Os)
target_link_libraries(lateen_wasm PRIVATE lateen_core embind)
set_target_properties(lateen_wasm PROPERTIES OUTPUT_NAME lateen SUFFIX .mjs)

# src/core.ts supplies the module and its memory, so one script serves pages, workers and Node. Without
# DYNAMIC_EXECUTION, Embind runs under a Content-Security-Policy.
target_link_options(lateen_wasm PRIVATE
  -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=web -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory
  -sIMPORTED_MEMORY -sINITIAL_MEMORY=16MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=8MB
  -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0 -sTEXTDECODER=2 -Wno-version-check)
