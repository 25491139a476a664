// Control flow that differs between work-items, scopes and calls.

#define LARGER(a, b) ({ __auto_type left = (a); __typeof__(b) right = (b); left > right ? left : right; })

int collatz(int n) {
    for (int steps = 0;; steps++) {
        if (n == 1) return steps;
        n = n % 2 ? 3 * n + 1 : n / 2;
    }
}

__attribute__((noinline)) int unrolled_count(int count) {
    int done = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
        case 0: do { done++;
        case 3: done++;
        case 2: done++;
        case 1: done++; } while (--rounds > 0);
    }
    return done;
}

int classify(long value) {
    switch (value) {
        default: return 0;
        case -1: return 1;
        case 0xffffffffL: return 2;
        case 'a' ... 'z': return 3;
    }
}

int first_multiple(int of) {
    for (int i = 1; i < 5; i++)
        for (int j = 1; j < 5; j++)
            ({ if (i * j % of == 0) goto found; if (j > i) break; });
    return 0;
    found: return 1;
}

__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
__attribute__((overloadable)) int kind(global uint *x) { return 3; }
kernel void store(global uint *to) { atomic_or(to, 0); }
constant int steps[] = {0, 1, 7, 2, 5, 8, 16, 3};

TEST {
    int id = get_local_id(0);
    CHECK(collatz(id % 8 + 1) == steps[id % 8] && unrolled_count(id + 1) == id + 1);
    CHECK(classify(V(-1)) == 1 && classify(V(~0u)) == 2 && classify('s' + id) == (id < 8 ? 3 : 0));
    CHECK(first_multiple(id + 1) == (0x89af >> id & 1));
    CHECK(kind((short)1) == 1 && kind(1.0f) == 2 && kind(verdicts) == 3);

    int sum = 0;
    for (int i = 0; i < id; i++) {
        switch (i % 4) { case 0: continue; case 1: break; default: sum += 100; }
        sum++;
    }
    CHECK(sum == id / 4 * 203 + (id % 4 > 1) + (id % 4 > 2) * 101);
    do if (id % 2) continue; else sum = -1; while (0);
    CHECK((sum == -1) == (id % 2 == 0));
    { typedef char id; { id id = 3; sum = id + sizeof(id); } }
    CHECK(sum == 4 && LARGER(sum++, id) == max(4, id) && sum == 5);
    CHECK(({ sum = 1; sum; }) + ({ sum = 10; sum; }) == 11);
    CHECK(sizeof(char[sizeof((int[]){id, id})]) == 8);
    store(verdicts);
}
