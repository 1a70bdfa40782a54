// The environment's own radiance, before its turn and intensity.
#ifndef SKY_GLSL
#define SKY_GLSL

vec2 panorama_uv(vec3 direction) {
    return vec2(atan(direction.z, direction.x + 1e-20) / (2.0 * pi) + 0.5, acos(clamp(direction.y, -1.0, 1.0)) / pi);
}

vec3 panorama_direction(vec2 uv) {
    float around = 2.0 * pi * (uv.x - 0.5);
    return vec3(cos(around) * sin(pi * uv.y), cos(pi * uv.y), sin(around) * sin(pi * uv.y));
}

vec3 sample_panorama(uint image, vec3 direction, float level) {
    return textureLod(sampler2D(textures[image], samplers[frame.panorama_sampler]), panorama_uv(direction), level).rgb;
}

vec3 sky_radiance(vec3 direction) {
    if (frame.sky_image != 0) return clamp(sample_panorama(frame.sky_image, direction, 0.0), 0.0, 1e30);
    Sky sky = frame.sky;
    // Haze thins with height, and fades into the ground so that no line crosses a picture.
    float height = sqrt(square(direction.y) + 0.01) - 0.1;
    vec3 color =
        mix(direction.y > 0.0 ? sky.zenith : sky.ground, sky.horizon, exp(-(direction.y > 0.0 ? 3.0 : 7.0) * height));
    return color + sky.glow * exp(8.0 * (dot(direction, sky.toward_sun) - 1.0));
}

/// From the world to the environment.
vec3 unturned(vec3 direction) {
    vec2 turn = frame.environment_turn;
    return vec3(turn.x * direction.x - turn.y * direction.z, direction.y, turn.y * direction.x + turn.x * direction.z);
}

/// The share of a prefiltered cube's levels to go down for a roughness.
float blur_of(float roughness) {
    return roughness * (2.0 - roughness);
}

#endif
