#version 450
// Renders a cube map in one pass: an invocation for each face, which drops the triangles outside its frustum.

layout(triangles, invocations = 6) in;
layout(triangle_strip, max_vertices = 3) out;

layout(location = 0) in Corner {
    vec3 normal;
    vec2 uv;
} corners[];

layout(binding = 0) uniform Probe {
    mat4 faces[6];
    vec3 centre;
};

layout(location = 0) out vec3 from_centre;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;

// A bit for each plane of the frustum that the point is beyond.
uint beyond(vec4 clip) {
    uvec3 above = uvec3(greaterThan(clip.xyz, clip.www));
    uvec3 below = uvec3(lessThan(clip.xyz, vec3(-clip.ww, 0.0)));
    uvec3 both = (above | below << 1) << uvec3(0, 2, 4);
    return both.x | both.y | both.z;
}

void main() {
    vec4 clip[3];
    for (int i = 0; i < 3; i++) clip[i] = faces[gl_InvocationID] * gl_in[i].gl_Position;
    if ((beyond(clip[0]) & beyond(clip[1]) & beyond(clip[2])) != 0u) return;

    for (int i = 0; i < 3; i++) {
        gl_Layer = gl_InvocationID;
        gl_Position = clip[i];
        from_centre = gl_in[i].gl_Position.xyz - centre;
        normal = corners[i].normal;
        uv = corners[i].uv;
        EmitVertex();
    }
    EndPrimitive();
}
