#version 450
layout(local_size_x = 1) in;
layout(constant_id = 0) const float scale = 1.0;
layout(constant_id = 1) const int count = 1;
layout(constant_id = 2) const bool enabled = false;
layout(binding = 0) buffer Output { float values[3]; };

void main() {
    values = float[](scale, count, enabled ? 1.0 : 0.0);
}
