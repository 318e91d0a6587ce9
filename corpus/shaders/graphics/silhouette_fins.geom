#version 450
// A fin on each edge between a face that is turned to the eye and one that is not: 0 to 12 vertices,
// so the place of every write differs between lanes.

layout(triangles_adjacency) in;
layout(triangle_strip, max_vertices = 12) out;

layout(location = 0) in vec3 normals[];

layout(binding = 0) uniform Camera {
    mat4 view_projection;
    vec3 eye;
    float fin_height;
};

layout(location = 0) out vec3 normal;
layout(location = 1) out vec2 fin_uv;

vec3 corner(int index) {
    return gl_in[index].gl_Position.xyz;
}

bool faces_eye(vec3 a, vec3 b, vec3 c) {
    return dot(cross(b - a, c - a), eye - a) > 0.0;
}

void emit(vec3 root, vec3 direction, vec2 at) {
    gl_Position = view_projection * vec4(root + at.y * fin_height * direction, 1.0);
    normal = direction;
    fin_uv = at;
    EmitVertex();
}

void main() {
    if (!faces_eye(corner(0), corner(2), corner(4))) return;

    for (int start = 0; start < 6; start += 2) {
        int end = (start + 2) % 6;
        vec3 a = corner(start), b = corner(end);
        if (faces_eye(a, corner(start + 1), b)) continue;

        vec3 from_a = normalize(normals[start]), from_b = normalize(normals[end]);
        float span = distance(a, b);
        emit(a, from_a, vec2(0.0, 0.0));
        emit(a, from_a, vec2(0.0, 1.0));
        emit(b, from_b, vec2(span, 0.0));
        emit(b, from_b, vec2(span, 1.0));
        EndPrimitive();
    }
}
