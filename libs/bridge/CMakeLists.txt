galley_module(bridge USES core format ktx runtime animation gpu render)
