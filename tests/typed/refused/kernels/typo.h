int limit(void) {
    return get_globl_size(0);
}
