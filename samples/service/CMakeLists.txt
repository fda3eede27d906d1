# A service of your own: copy this folder, and edit greeter.cc and conf/.
#
#   cmake -B build                          # with sylar installed
#   cmake -B build -DSYLAR_GIT_URL=URL      # or fetched and built here
#   cmake --build build --target run
cmake_minimum_required(VERSION 3.22)
project(greeter CXX)

set(SYLAR_GIT_URL "" CACHE STRING "Fetch sylar from this repository, if it is not installed")
set(SYLAR_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

if(SYLAR_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(sylar GIT_REPOSITORY ${SYLAR_GIT_URL} GIT_TAG ${SYLAR_GIT_TAG})
    FetchContent_MakeAvailable(sylar)
    add_executable(sylard ${sylar_SOURCE_DIR}/bin/sylard.cc)
    target_link_libraries(sylard PRIVATE sylar::host)
    set(SYLARD sylard)
else()
    find_package(sylar 0.1 REQUIRED)
    find_program(SYLARD sylard REQUIRED)
endif()

# conf/server.yml looks for modules in the folder "module" of the working directory.
add_library(greeter MODULE greeter.cc)
set_target_properties(greeter PROPERTIES
    PREFIX "" CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/module)
target_link_libraries(greeter PRIVATE sylar::module)

add_custom_target(run COMMAND ${SYLARD} -c ${PROJECT_SOURCE_DIR}/conf DEPENDS greeter USES_TERMINAL)
