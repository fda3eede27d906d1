# Tests against outside programs, which they start and stop themselves. Built by the target
# `integration`, run by `ctest -L integration`. One whose library is missing fails as not run.
sylar_add_helpers(targets . sylar::host)

sylar_glob(sources GLOB *_test.cc)
foreach(source IN LISTS sources)
    string(REGEX REPLACE "(.*)_test\\.cc" "integration_\\1" name ${source})
    sylar_add_program(${name} ${source} sylar::sylar test_support unoptimized)
    sylar_add_test(${name} integration ${name})
    if(TARGET ${name})
        list(APPEND targets ${name})
    endif()
endforeach()
sylar_add_group(integration commands samples probe_module ${targets})

sylar_glob(scripts GLOB *_test.py)
foreach(script IN LISTS scripts)
    string(REGEX REPLACE "(.*)_test\\.py" "integration_\\1_py" name ${script})
    sylar_add_test(${name} integration ${CMAKE_COMMAND} -E env
        SYLAR_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} PYTHONPATH=${PROJECT_SOURCE_DIR}
        ${SYLAR_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${script})
endforeach()
