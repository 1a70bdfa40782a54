galley_module(bridge USES core format ktx runtime animation gpu render)

galley_benchmarks(bridge LIBRARIES galley::cook galley::interchange)
