// Integer arithmetic throughout, so that every device gives the same bytes.

// A pixel of a picture whose border goes on for ever.
int at(global const uchar *picture, int x, int y) {
    int width = get_global_size(0), height = get_global_size(1);
    return picture[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

size_t here(void) {
    return get_global_id(1) * get_global_size(0) + get_global_id(0);
}

kernel void luma(global const uchar4 *colour, global uchar *grey) {
    uchar4 pixel = colour[here()];
    grey[here()] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

kernel void blur(global const uchar *sharp, global uchar *soft) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += at(sharp, x + dx, y + dy) << (2 - dx * dx - dy * dy);
    soft[here()] = sum >> 4;
}

kernel void sobel(global const uchar *soft, global uchar *edges) {
    int x = get_global_id(0), y = get_global_id(1), across = 0, down = 0;
    for (int d = -1; d <= 1; d++) {
        across += (2 - d * d) * (at(soft, x + 1, y + d) - at(soft, x - 1, y + d));
        down += (2 - d * d) * (at(soft, x + d, y + 1) - at(soft, x + d, y - 1));
    }
    edges[here()] = convert_uchar_sat(abs(across) + abs(down));
}
