// From exposed light with premultiplied alpha to sRGB with straight alpha. `extra` is the bloom, of strength `amount`.
#version 460
#include "filter.glsl"

/// Sobotka's AgX: his inset matrix and range of stops, Wrensch's polynomial for the curve, and a look a little
/// stronger than the flat base.
vec3 agx(vec3 color) {
    const mat3 inset =
        mat3(0.842479, 0.0423282, 0.0423757, 0.0784336, 0.878469, 0.0784336, 0.0792237, 0.0791661, 0.879143);
    vec3 x = clamp((log2(max(inset * color, 1e-10)) + 12.47393) / 16.5, 0.0, 1.0);
    x = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    x = pow(max(x, 0.0), vec3(1.15));
    x = mix(vec3(luminance(x)), x, 1.2);
    return pow(max(inverse(inset) * x, 0.0), vec3(2.2));
}

/// Hill's fit of the ACES reference and output transforms, brightened as glTF viewers do.
vec3 aces(vec3 color) {
    const mat3 into = mat3(0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777);
    const mat3 back = mat3(1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602);
    vec3 x = into * color / 0.6;
    return back * ((x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.4329510) + 0.238081));
}

/// The equations of the Khronos PBR Neutral specification.
vec3 neutral(vec3 color) {
    const float fresnel = 0.04;
    const float knee = 0.8 - fresnel;
    const float desaturation = 0.15;
    float least = -largest(-color);
    color -= least < 2.0 * fresnel ? least - least * least / (4.0 * fresnel) : fresnel;
    float peak = largest(color);
    if (peak <= knee) return color;
    float compressed = 1.0 - square(1.0 - knee) / (peak + 1.0 - 2.0 * knee);
    return mix(vec3(compressed), color * compressed / peak, 1.0 / (desaturation * (peak - compressed) + 1.0));
}

vec3 to_srgb(vec3 linear) {
    return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
}

vec4 filtered(ivec2 texel, vec2 uv) {
    vec4 light = source_texel(texel);
    if (variant == tone_heat) {
        return light.r > 0.0 ? vec4(heat((light.r - 1.0) / 8.0), 1) : vec4(0, 0, 0, frame.draw_sky);
    }
    if (light.a <= 0.0) return vec4(0);
    vec3 color = light.rgb / light.a;
    if (constants.extra != 0) color += constants.amount * sample_linear(constants.extra, uv, 0.0).rgb;
    if (variant == tone_agx) color = agx(color);
    if (variant == tone_aces) color = aces(color);
    if (variant == tone_neutral) color = neutral(color);
    // Under one step of noise hides the bands in a sky. Without a curve, values are to come back exactly.
    float dither =
        variant == tone_none ? 0.0 : 0.98 * (fract(dot(vec2(texel), vec2(0.7548777, 0.5698403))) - 0.5) / 255.0;
    return vec4(to_srgb(clamp(color, 0.0, 1.0)) + dither, light.a);
}
