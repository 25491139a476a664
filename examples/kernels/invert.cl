kernel void invert(global uchar *pixels) {
    pixels[get_global_id(0)] ^= 255;
}
