int ITEM(void) { return 1000; }
#undef ITEM
