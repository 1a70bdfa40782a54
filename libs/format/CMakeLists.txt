find_package(flatbuffers CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(zstd CONFIG REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB schemas CONFIGURE_DEPENDS schemas/*.fbs)
foreach(schema IN LISTS schemas)
    cmake_path(GET schema STEM name)
    add_custom_command(OUTPUT ${generated}/${name}_generated.h
                       COMMAND flatbuffers::flatc --cpp --cpp-std c++17 --scoped-enums -o ${generated} ${schema}
                       DEPENDS ${schema} schemas/common.fbs
                       COMMENT "Compiling ${name}.fbs")
    list(APPEND headers ${generated}/${name}_generated.h)
endforeach()
add_custom_target(galley_schemas DEPENDS ${headers})
add_dependencies(galley_generated galley_schemas)

# The generated headers are the module's own business: its public headers have plain structs and spans.
add_library(galley_records INTERFACE)
add_dependencies(galley_records galley_schemas)
target_include_directories(galley_records SYSTEM INTERFACE ${generated}
                           $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)

galley_module(format USES core)
target_link_libraries(galley_format PRIVATE $<BUILD_LOCAL_INTERFACE:galley_records> meshoptimizer::meshoptimizer
                                            zstd::libzstd)
galley_tests(format LIBRARIES galley_records)
