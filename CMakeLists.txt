cmake_minimum_required(VERSION 3.28)
project(lateen VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Fused multiply-adds would round differently natively and in WebAssembly.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-missing-designated-field-initializers
                    -ffp-contract=off)
if(EMSCRIPTEN)
  add_compile_options(-fwasm-exceptions -msimd128)
  add_link_options(-fwasm-exceptions -msimd128)
endif()

# The libraries are header-only. Linking their folders one by one keeps the host's other headers out of a cross build.
set(libraries ${CMAKE_BINARY_DIR}/libraries)
file(MAKE_DIRECTORY ${libraries})
foreach(header flatbuffers/flatbuffers.h Eigen/Core CLI/CLI.hpp nlohmann/json.hpp fmt/base.h)
  get_filename_component(name ${header} DIRECTORY)
  find_path(${name}_INCLUDE ${header} PATH_SUFFIXES eigen3 NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK ${${name}_INCLUDE}/${name} ${libraries}/${name} SYMBOLIC)
endforeach()

find_program(FLATC flatc REQUIRED)
set(generated ${CMAKE_BINARY_DIR}/generated)
file(GLOB_RECURSE schemas CONFIGURE_DEPENDS src/*.fbs)
foreach(schema ${schemas})
  get_filename_component(name ${schema} NAME_WE)
  add_custom_command(OUTPUT ${generated}/${name}_generated.h DEPENDS ${schema}
                     COMMAND ${FLATC} --cpp --reflect-types -o ${generated} ${schema})
  list(APPEND schema_headers ${generated}/${name}_generated.h)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "src/cli/main.cpp$")
add_library(lateen_core STATIC ${sources} ${schema_headers})
target_include_directories(lateen_core PUBLIC src)
target_include_directories(lateen_core SYSTEM PUBLIC ${libraries} ${generated})
target_compile_definitions(lateen_core PUBLIC LATEEN_VERSION="${PROJECT_VERSION}")

if(EMSCRIPTEN)
  add_subdirectory(wasm)
else()
  add_executable(lateen src/cli/main.cpp)
  target_link_libraries(lateen PRIVATE lateen_core)
  enable_testing()
  add_subdirectory(tests)
endif()
