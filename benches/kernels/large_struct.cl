typedef struct {
    float position[3], velocity[3], history[8], mass, age;
} Particle;

kernel void run(global const Particle *in, global Particle *out) {
    Particle particle = in[get_global_id(0)];
    for (int axis = 0; axis < 3; axis++) particle.position[axis] += particle.velocity[axis] / (particle.mass + 1);
    for (int i = 7; i > 0; i--) particle.history[i] = particle.history[i - 1];
    particle.history[0] = particle.age++;
    out[get_global_id(0)] = particle;
}
