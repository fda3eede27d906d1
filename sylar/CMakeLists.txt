find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(uriparser REQUIRED IMPORTED_TARGET liburiparser)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.cc)
list(FILTER core_sources EXCLUDE REGEX "/sylar/hook/")
add_library(sylar_core ${core_sources})
add_library(sylar::core ALIAS sylar_core)
target_include_directories(sylar_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sylar_core
    PUBLIC Threads::Threads Boost::context fmt::fmt PkgConfig::yaml
    PRIVATE OpenSSL::SSL PkgConfig::uriparser wslay backtrace ${CMAKE_DL_LIBS})
