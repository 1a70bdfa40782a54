galley_module(interchange USES core)
