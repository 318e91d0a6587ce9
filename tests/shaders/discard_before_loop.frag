// Must be `ok`: a lane that a callee discards helps the loop's derivatives, but does not keep it going.
#version 450
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 colour;
int stride() {
    int column = int(gl_FragCoord.x) & 3;
    if (column == 0) discard;
    return column;
}
void main() {
    int step = stride();
    colour = vec4(0.0);
    for (int i = 0; i < 12; i += step) colour += texture(picture, at + float(i));
}
