# What tests and benchmarks share: scratch folders, generated inputs and running programs.
set(GALLEY_CORPUS ${PROJECT_SOURCE_DIR}/../shared/corpus CACHE PATH "Public test files; tests that need them skip without")

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(galley_testing STATIC ${sources})
target_include_directories(galley_testing PUBLIC include)
find_package(nlohmann_json CONFIG REQUIRED GLOBAL)
target_link_libraries(galley_testing PUBLIC galley::core nlohmann_json::nlohmann_json)
set_source_files_properties(src/folders.cpp PROPERTIES COMPILE_DEFINITIONS GALLEY_CORPUS="${GALLEY_CORPUS}")

find_package(PNG REQUIRED GLOBAL)
find_package(libjpeg-turbo CONFIG REQUIRED GLOBAL)
target_link_libraries(galley_testing PUBLIC galley::ktx PRIVATE PNG::PNG libjpeg-turbo::turbojpeg)
