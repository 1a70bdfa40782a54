galley_module(texture USES core ktx)
galley_use_highway(galley_texture)
