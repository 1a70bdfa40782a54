// Reflection models, as glTF 2.0's appendix B and its KHR_materials extensions define them. `alpha` is the square of
// the roughness; n, v, l and h are the normal, view, light and half vectors, so nv is a cosine.
#ifndef MICROFACETS_GLSL
#define MICROFACETS_GLSL

/// Smoother than this, a punctual light's highlight falls between the pixels.
const float least_roughness = 0.045;

float schlick_weight(float cosine) {
    float x = saturate(1.0 - cosine);
    return square(square(x)) * x;
}

float ggx_distribution(float nh, float alpha) {
    return square(alpha / (square(nh * alpha) + saturate(1.0 - nh * nh))) / pi;
}

/// Height-correlated Smith masking over 4 nl nv (Heitz, 2014).
float ggx_visibility(float nv, float nl, float alpha) {
    return 0.5 / max(nl * sqrt(mix(nv * nv, 1.0, alpha * alpha)) + nv * sqrt(mix(nl * nl, 1.0, alpha * alpha)), 1e-6);
}

/// Distribution times visibility. The vectors are in tangent space, and `alpha` is along X and Y.
float anisotropic_ggx(vec3 v, vec3 l, vec3 h, vec2 alpha) {
    vec3 stretched = vec3(h.xy / alpha, h.z);
    float distribution = 1.0 / (pi * alpha.x * alpha.y * square(dot(stretched, stretched)));
    return distribution * 0.5 /
           max(l.z * length(vec3(alpha * v.xy, v.z)) + v.z * length(vec3(alpha * l.xy, l.z)), 1e-6);
}

/// Estevez and Kulla's distribution (2017) with Neubelt and Pettineo's visibility (2013).
float sheen_lobe(float nv, float nl, float nh, float roughness) {
    float exponent = 1.0 / square(max(roughness, 0.07));
    float distribution = (2.0 + exponent) * pow(max(1.0 - nh * nh, 1e-6), 0.5 * exponent) / (2.0 * pi);
    return distribution / max(4.0 * (nl + nv - nl * nv), 1e-4);
}

float reflectance_between(float ior_a, float ior_b) {
    return square((ior_a - ior_b) / (ior_a + ior_b));
}

/// The eye's response, in linear sRGB, to a spectrum that oscillates with a path difference: the Gaussian fits of
/// Belcour and Barla, "A Practical Extension to Microfacet Theory for the Modeling of Varying Iridescence", 2017.
vec3 interference_color(float path_nm, vec3 shift) {
    const vec4 height = vec4(5.4856e-13, 4.4201e-13, 5.2481e-13, 9.7470e-14) / 1.0685e-7;
    const vec4 middle = vec4(1.6810e6, 1.7953e6, 2.2084e6, 2.2399e6);
    const vec4 variance = vec4(4.3278e9, 9.3046e9, 6.6121e9, 4.5282e9);
    const mat3 srgb_from_xyz =
        mat3(3.2404542, -0.9692660, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314, 0.0415560, 1.0572252);
    float phase = 2.0 * pi * 1e-9 * path_nm;
    vec4 lobes = height * sqrt(2.0 * pi * variance) * cos(middle * phase + shift.xyzx) * exp(-variance * phase * phase);
    return srgb_from_xyz * vec3(lobes.x + lobes.w, lobes.yz);
}

/// The reflectance of a thin film over a base, by the first terms of Airy's sum.
vec3 thin_film(float nv, float ior, float thickness_nm, vec3 base_f0) {
    ior = mix(1.0, ior, smoothstep(0.0, 30.0, thickness_nm));
    float inside = sqrt(saturate(1.0 - (1.0 - nv * nv) / (ior * ior)));
    vec3 root = sqrt(clamp(base_f0, 0.0, 0.9999));
    vec3 base_ior = (1.0 + root) / (1.0 - root);
    vec3 contrast = (base_ior - ior) / (base_ior + ior);

    float top = mix(reflectance_between(ior, 1.0), 1.0, schlick_weight(nv));
    vec3 bottom = mix(contrast * contrast, vec3(1), schlick_weight(inside));
    vec3 shift = pi + pi * vec3(lessThan(base_ior, vec3(ior)));
    vec3 round_trip = clamp(top * bottom, 1e-5, 0.9999);
    vec3 emerging = square(1.0 - top) * bottom / (1.0 - round_trip);

    vec3 sum = top + emerging;
    vec3 amplitude = emerging - (1.0 - top);
    for (float order = 1.0; order <= 2.0; ++order) {
        amplitude *= sqrt(round_trip);
        sum += 2.0 * amplitude * interference_color(order * 2.0 * ior * thickness_nm * inside, order * shift);
    }
    return clamp(sum, 0.0, 1.0);
}

vec2 hammersley(uint index, uint count) {
    return vec2((float(index) + 0.5) / float(count), float(bitfieldReverse(index)) * exp2(-32.0));
}

/// A half vector about +Z, with a density of the distribution times nh.
vec3 sample_ggx(vec2 random, float alpha) {
    float cosine_squared = (1.0 - random.x) / (1.0 + (alpha * alpha - 1.0) * random.x);
    float angle = 2.0 * pi * random.y;
    return vec3(sqrt(saturate(1.0 - cosine_squared)) * vec2(cos(angle), sin(angle)), sqrt(cosine_squared));
}

#endif
