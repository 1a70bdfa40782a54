// How much of a uniform light each lobe reflects, by nv and roughness. Red and green are GGX's weights for the
// reflectance straight on and at a grazing angle; blue is sheen's.
#version 460
#include "filter.glsl"
#include "microfacets.glsl"

vec4 filtered(ivec2 texel, vec2 uv) {
    const uint count = 512;
    vec3 v = vec3(sqrt(1.0 - uv.x * uv.x), 0, uv.x);
    float alpha = uv.y * uv.y;
    vec3 sum = vec3(0);
    for (uint i = 0; i < count; ++i) {
        vec2 random = hammersley(i, count);
        vec3 h = sample_ggx(random, alpha);
        float vh = saturate(dot(v, h));
        float nl = saturate(2.0 * vh * h.z - v.z);
        float grazing = schlick_weight(vh);
        sum.xy += vec2(1.0 - grazing, grazing) * 4.0 * ggx_visibility(v.z, nl, alpha) * nl * vh / h.z;

        vec3 l =
            vec3(sqrt(1.0 - square(random.x)) * vec2(cos(2.0 * pi * random.y), sin(2.0 * pi * random.y)), random.x);
        sum.z += 2.0 * pi * sheen_lobe(v.z, l.z, normalize(v + l).z, uv.y) * l.z;
    }
    return vec4(min(sum / float(count), 1.0), 1);
}
