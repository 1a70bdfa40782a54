// Reads cooked vertex streams as galley/format/mesh.hpp describes them. TABLES has `vertices` and `geometries`.
#ifndef VERTICES_GLSL
#define VERTICES_GLSL

#ifndef TABLES
#define TABLES frame
#endif

GALLEY_POINTER(WordPairs, uvec2, 8, readonly)

#define floats3(words, first) uintBitsToFloat(uvec3(words.at[first], words.at[first + 1], words.at[first + 2]))

uvec2 halves(uint word) {
    return uvec2(word & 0xffffu, word >> 16);
}

vec3 read_position(Stream stream, uint element) {
    if (stream.encoding == encoding_float32) return floats3(TABLES.vertices, stream.first + 3 * element);
    uvec2 pair = WordPairs(TABLES.vertices).at[stream.first / 2 + element];
    uvec4 v = uvec4(halves(pair.x), halves(pair.y));
    return stream.origin.xyz + stream.step * vec3(v.xyz | ((v.www >> uvec3(0, 5, 10)) & 31u) << 16);
}

/// Two components of a UV or colour stream, counted in pairs.
vec2 read_pair(Stream stream, uint pair, vec2 origin) {
    if (stream.encoding == encoding_float32) {
        return uintBitsToFloat(WordPairs(TABLES.vertices).at[stream.first / 2 + pair]);
    }
    return origin + stream.step * vec2(halves(TABLES.vertices.at[stream.first + pair]));
}

vec4 read_color(uint geometry, uint vertex) {
    Stream stream = TABLES.geometries.at[geometry].colors;
    if (stream.encoding == encoding_none) return vec4(1);
    return vec4(read_pair(stream, 2 * vertex, stream.origin.xy), read_pair(stream, 2 * vertex + 1, stream.origin.zw));
}

/// A set that the mesh lacks is all zeros.
vec2 read_uv(uint geometry, uint set, uint vertex) {
    if (set >= TABLES.geometries.at[geometry].uv_set_count) return vec2(0);
    uint at = TABLES.geometries.at[geometry].uv_sets + 8 * set;
    Stream stream = Stream(vec4(0), uintBitsToFloat(TABLES.vertices.at[at + 4]), TABLES.vertices.at[at + 5],
                           TABLES.vertices.at[at + 6], 2);
    return read_pair(stream, vertex, floats3(TABLES.vertices, at).xy);
}

/// A line or point repeats its last vertex.
uvec3 read_indices(uint geometry, uint first_index, uint primitive) {
    uint corners = TABLES.geometries.at[geometry].corners;
    bool wide = TABLES.geometries.at[geometry].index_bytes == 4;
    uvec3 vertices;
    for (uint i = 0; i < 3; ++i) {
        uint at = first_index + primitive * corners + min(i, corners - 1);
        uint word = TABLES.vertices.at[wide ? at : at / 2];
        vertices[i] = wide ? word : (word >> (16 * (at & 1))) & 0xffffu;
    }
    return vertices;
}

vec3 decode_direction(uint packed) {
    vec2 e = unpackSnorm2x16(packed);
    vec3 n = vec3(e, 1.0 - abs(e.x) - abs(e.y));
    n.xy -= sign(e) * max(-n.z, 0.0);
    return normalize(n);
}

uint deformed_vertex(uint deformed, uint vertex) {
    return deformed + deformed_header_words + deformed_vertex_words * vertex;
}

/// In the instance's own space, after any morph and skin.
vec3 instance_position(Instance instance, uint vertex) {
    if (instance.deformed != none) return floats3(frame.deformed, deformed_vertex(instance.deformed, vertex));
    return read_position(TABLES.geometries.at[instance.geometry].positions, vertex);
}

mat3 linear_part(Instance instance) {
    return transpose(mat3(instance.rows[0].xyz, instance.rows[1].xyz, instance.rows[2].xyz));
}

vec3 relative_to(vec3 eye, Instance instance, vec3 local) {
    return linear_part(instance) * local + (vec3(instance.rows[0].w, instance.rows[1].w, instance.rows[2].w) - eye);
}

/// Transforms normals, up to their length: the cofactors, turned back if `m` mirrors.
mat3 normal_matrix(mat3 m) {
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return dot(m[0], cofactors[0]) < 0.0 ? -cofactors : cofactors;
}

/// Integers that compare as the floats do, for atomicMin and atomicMax.
uint to_ordered(float x) {
    return floatBitsToUint(x) ^ (uint(floatBitsToInt(x) >> 31) | 0x80000000u);
}
float from_ordered(uint x) {
    return uintBitsToFloat(x ^ (uint(~int(x) >> 31) | 0x80000000u));
}

#endif
