include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/psocache")

# An export for each library, so that an engine needs the SDKs of only the backends that it uses.
foreach(component IN ITEMS core vulkan d3d12)
    if(TARGET psocache_${component})
        install(TARGETS psocache_${component} EXPORT psocache-${component}
            INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
        install(EXPORT psocache-${component} NAMESPACE psocache:: DESTINATION "${package_dir}")
    endif()
endforeach()
if(TARGET psocache_tool)
    install(TARGETS psocache_tool)
endif()
install(DIRECTORY include/psocache TYPE INCLUDE)
install(FILES LICENSE README.md DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/psocache")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/psocache")

write_basic_package_version_file("${PROJECT_BINARY_DIR}/psocache-config-version.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES cmake/psocache-config.cmake cmake/find_headers.cmake "${PROJECT_BINARY_DIR}/psocache-config-version.cmake"
    DESTINATION "${package_dir}")

if(PROJECT_IS_TOP_LEVEL)
    if(WIN32)
        set(CPACK_GENERATOR ZIP)
    else()
        set(CPACK_GENERATOR TGZ)
    endif()
    set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
    include(CPack)
endif()
