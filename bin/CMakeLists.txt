# Each NAME.cc is an installed command that can load modules.
sylar_add_programs(commands *.cc sylar::host)
sylar_add_group(commands ${commands})

if(SYLAR_INSTALL)
    file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    foreach(command IN LISTS commands)
        set_target_properties(${command} PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
        install(TARGETS ${command})
    endforeach()
    file(GLOB debugger_scripts CONFIGURE_DEPENDS *.py)
    install(FILES ${debugger_scripts} DESTINATION ${CMAKE_INSTALL_DATADIR}/sylar)
    install(DIRECTORY ../conf DESTINATION ${CMAKE_INSTALL_DATADIR}/sylar OPTIONAL)
endif()
