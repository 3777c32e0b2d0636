find_package(GTest REQUIRED)

# One program for each folder of unit tests: tests/graph/*_test.cpp become test_graph.
file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS *)
foreach(folder ${folders})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(sources)
    get_filename_component(name ${folder} NAME)
    add_executable(test_${name} ${sources})
    target_include_directories(test_${name} PRIVATE .)
    target_link_libraries(test_${name} PRIVATE lateen_core GTest::gtest_main)
    add_test(NAME ${name} COMMAND test_${name})
  endif()
endforeach()
