#pragma once
int once(void) { return 10; }
