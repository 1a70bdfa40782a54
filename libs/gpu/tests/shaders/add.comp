#version 460
#extension GL_EXT_buffer_reference : require

layout(buffer_reference) buffer Number {
    uint value;
};
layout(push_constant) uniform Constants {
    Number from;
    Number to;
};
layout(constant_id = 0) const uint amount = 0;

void main() {
    to.value = from.value + amount;
}
