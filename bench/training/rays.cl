// For the profile: the structs, pointers, calls and doubles of a simulation.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct { float3 origin, direction; float length; uchar bounces; } Ray;
typedef struct { float3 centre; float radius; ushort material; char isLit; } Sphere;
typedef struct { uint words[16], used; } Random;

__attribute__((noinline)) void refill(Random *random) {
  for (int round = 0; round < 4; ++round) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      uint mixed = random->words[i] + rotate(random->words[(i + 5) % 16], 7u);
      random->words[i] = bitselect(mixed, as_uint(as_uchar4(mixed).wzyx), 0x0f0f0f0fu) ^ round;
    }
  }
  random->used = 0;
}

float next(Random *random) {
  if (random->used == 16) refill(random);
  return random->words[random->used++] * 0x1p-32f;
}

__attribute__((noinline)) int nearest(Ray *ray, global const Sphere *spheres, int count) {
  int found = -1;
  for (int i = 0; i < count; ++i) {
    float3 apart = spheres[i].centre - ray->origin;
    float along = dot(apart, ray->direction);
    float gap = spheres[i].radius * spheres[i].radius - dot(apart, apart) + along * along;
    if (gap < 0 || along < 0) continue;
    if (along - sqrt(gap) < ray->length) ray->length = along - sqrt(gap), found = i;
  }
  return found;
}

Ray bounce(Ray ray, Sphere sphere, Random *random) {
  ray.origin += ray.length * ray.direction;
  float3 normal = normalize(ray.origin - sphere.centre);
  float cosine, sine = sincos(2 * M_PI_F * next(random), &cosine);
  ray.direction = normalize(normal + cross(normal, (float3)(sine, cosine, acos(next(random)))));
  ray.length = INFINITY;
  ++ray.bounces;
  return ray;
}

kernel void trace(global const Sphere *spheres, int count, Ray camera, global const Random *seeds,
                  global double2 *field, global int *hits) {
  size_t id = get_global_id(0);
  Random random = seeds[id];
  Ray path[4] = {camera};
  double2 wave = (double2)(1, 0);
  for (int depth = 0; depth < 3; ++depth) {
    int index = nearest(&path[depth], spheres, count);
    if (index < 0) break;
    atomic_inc(&hits[spheres[index].material]);
    double phase = fmod(path[depth].length * 1e4, 2 * M_PI);
    wave = exp(-phase) * (double2)(wave.x * cos(phase) - wave.y * sin(phase), dot(wave, wave.yx));
    if (spheres[index].isLit) break;
    path[depth + 1] = bounce(path[depth], spheres[index], &random);
  }
  field[id] += wave;
}
