// Layout, initialisers and the passing of structs, unions and arrays.

typedef struct { char tag; float3 at; short count; } Point;
typedef struct { int a[2]; struct { char b, c; }; union { int i; float f; } u; } Nest;
typedef struct __attribute__((packed)) { char tag; long wide; short2 pair; } Packed;
#pragma pack(push, 2)
typedef struct { char tag; int value; } Narrow;
#pragma pack(pop)

constant Nest nests[] = {{{1, 2}, {3, 4}, {5}}, 6, 7, 8, [3] = {.c = 9, .u.f = 1.0f, .a[1] = 10}};
constant int squares[] = {0, 1, 4, [5] = 25, 36, [2 ... 3] = 7};
constant int *constant middle = &squares[4] + 1;
constant char *constant words[] = {"one", "three"};
constant char letters[2][4] = {"ab", {'c'}};

Point moved(Point point, float by) { point.at += by; return point; }
Nest swapped(Nest nest) { return (Nest){{nest.a[1], nest.a[0]}}; }
int corner(int grid[][3], int rows) { return grid[rows - 1][2]; }

TEST {
    int id = get_local_id(0);
    CHECK(sizeof(Point) == 48 && __builtin_offsetof(Point, count) == 32 && sizeof(Nest) == 16 && sizeof(Packed) == 13 && sizeof(Narrow) == 6);
    CHECK(sizeof nests == 4 * sizeof(Nest) && nests[V(0)].c == 4 && nests[V(1)].b == 8 && nests[V(1)].u.i == 0 && nests[V(2)].a[0] == 0);
    CHECK(nests[V(3)].c == 9 && nests[V(3)].u.i == 0x3f800000 && nests[V(3)].a[1] == 10);
    CHECK(sizeof squares == 28 && squares[V(2)] == 7 && squares[V(4)] == 0 && middle[V(1)] == 36 && middle - squares == 5);
    CHECK(words[id % 2][2] == (id % 2 ? 'r' : 'e') && letters[V(0)][1] == 'b' && letters[V(1)][1] == 0);

    Point first = {.at = (float3)(id), .count = 2}, second = moved(moved(first, 1), 2);
    CHECK(first.at.z == id && second.at.z == id + 3 && second.count == 2 && second.tag == 0);
    Nest nest = nests[id % 2];
    nest = swapped(nest);
    CHECK(nest.a[0] == (id % 2 ? 7 : 2) && swapped(nest).a[id % 2] == (id % 2 ? 7 : 1) && nest.b == 0);
    CHECK((id % 2 ? first : second).at.x == id + 3 * !(id % 2) && (first = second).at.x == id + 3);

    int grid[2][3] = {{id}, [1][1] = 4, 5}, (*row)[3] = grid;
    CHECK(corner(grid, 2) == 5 && (*++row)[1] == 4 && grid[0][2] == 0 && **grid == id && 1[grid][0] == 0 && &grid[1][2] - &grid[1][0] == 2);
    for (int round = 0; round < 2; round++) {
        int zeros[40] = {0};
        CHECK((int[2]){round}[id % 2]++ == (id % 2 ? 0 : round) && zeros[id]++ == 0);
    }
    Packed packed[2] = {{1, -2, (short2)(3, 4)}};
    packed[1] = packed[0], packed[id % 2].wide *= id;
    CHECK(packed[id % 2].wide == -2 * id && packed[1].pair.y == 4 && ((char *)packed)[9] == 3);
    Narrow narrow[2] = {{1, 2}, {3, id}};
    CHECK(narrow[id % 2].value == (id % 2 ? id : 2));
}
