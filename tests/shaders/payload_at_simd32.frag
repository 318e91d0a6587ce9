// Must fit in 48 registers: 21 of payload, 16 for the last message, and the rest to work in.
// @flags --simd 32 --grf 48
// @at-most spills 0
#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 o;
void main() { o = a * gl_FragCoord; }
