cmake_minimum_required(VERSION 3.22)
project(sylar VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Fibers for Linux servers: blocking code at the cost of an epoll loop")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Werror)

add_subdirectory(sylar)
enable_testing()
add_subdirectory(tests)
