shared ivec2 pairs[2];
#define pair pairs[0]
shared uint word;

void main() {
    pair = ivec2(5, -5);
    word = 12u;
    CHECK(atomicAdd(pair.x, I(2)) == 5 && atomicMin(pairs[I(0)].x, -1) == 7 && atomicMax(pair.y, I(3)) == -5);
    CHECK(pair == ivec2(-1, 3));
    CHECK(atomicAnd(word, U(6u)) == 12u && atomicOr(word, 1u) == 4u && atomicXor(word, 3u) == 5u);
    CHECK(atomicCompSwap(word, 0u, 9u) == 6u && atomicCompSwap(word, U(6u), ~0u) == 6u);
    CHECK(atomicMax(word, 1u) == ~0u && atomicExchange(word, 2u) == ~0u && word == 2u);
}
