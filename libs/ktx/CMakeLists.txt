galley_module(ktx USES core)
