galley_module(render USES core format ktx gpu)
target_include_directories(galley_render PRIVATE shaders)
galley_embed_shaders(galley_render shaders)
