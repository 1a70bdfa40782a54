galley_module(bridge USES core format ktx runtime animation scene gpu render)

galley_tests(bridge ONE_PROCESS)
galley_benchmarks(bridge LIBRARIES galley::cook galley::interchange)
