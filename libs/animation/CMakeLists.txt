galley_module(animation USES core format)
galley_use_highway(galley_animation)
galley_tests(animation)
