# What `cmake --install` installs, in three components:
#   program  bin/envpack alone
#   manual   the man page, shell completions and the licence
#   library  the static library, its headers and the find_package() config
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/packaging)
file(MAKE_DIRECTORY ${generated})

install(TARGETS envpack RUNTIME COMPONENT program)

# The program prints these itself, so they cannot differ from its options.
function(install_manual form directory name)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:envpack>\" manual ${form}
                                OUTPUT_FILE \"${generated}/${name}\" COMMAND_ERROR_IS_FATAL ANY)"
          COMPONENT manual)
  install(FILES ${generated}/${name} DESTINATION ${directory} COMPONENT manual)
endfunction()

install_manual(man ${CMAKE_INSTALL_MANDIR}/man1 envpack.1)
install_manual(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions envpack)
install_manual(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _envpack)
install_manual(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d envpack.fish)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC COMPONENT manual)

set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/envpack)
install(TARGETS envpack_lib EXPORT envpack-targets
        ARCHIVE COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/envpack TYPE INCLUDE COMPONENT library)
install(EXPORT envpack-targets NAMESPACE envpack:: DESTINATION ${config_directory} COMPONENT library)
write_basic_package_version_file(${generated}/envpack-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/envpack-config.cmake
              ${generated}/envpack-config-version.cmake
              ${PROJECT_SOURCE_DIR}/third_party/dependencies.cmake
        DESTINATION ${config_directory} COMPONENT library)
