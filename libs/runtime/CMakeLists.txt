find_package(Threads REQUIRED)

galley_module(runtime USES core format ktx)
target_link_libraries(galley_runtime PRIVATE Threads::Threads)
