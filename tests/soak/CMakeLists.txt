# `make soak` runs it for minutes; as a test it runs for seconds.
add_library(soak_faults SHARED faults/faults.cc)
target_include_directories(soak_faults PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(soak_faults PRIVATE ${CMAKE_DL_LIBS})

sylar_glob(sources GLOB *.cc)
add_executable(soak ${sources})
sylar_unite_folders(soak)
target_link_libraries(soak PRIVATE sylar::sylar soak_faults test_support unoptimized)
add_dependencies(tests soak)
sylar_add_test(soak unit soak --seconds 2)
