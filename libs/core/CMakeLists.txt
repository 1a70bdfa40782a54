find_package(glm CONFIG REQUIRED GLOBAL)
find_package(utf8proc CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

galley_module(core)
target_link_libraries(galley_core PUBLIC glm::glm-header-only
                                  PRIVATE PkgConfig::xxhash utf8proc::utf8proc ${CMAKE_DL_LIBS})
galley_tests(core)
