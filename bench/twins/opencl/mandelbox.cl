// The distance to a fractal, whose state a step changes through a pointer.
typedef struct {
  float scale, limit, least;
  int steps;
} Settings;
typedef struct {
  float3 z, start;
  float derivative;
} Orbit;

void advance(Orbit *orbit, constant Settings *settings) {
  orbit->z = 2.0f * clamp(orbit->z, -settings->limit, settings->limit) - orbit->z;
  const float squared = dot(orbit->z, orbit->z);
  float factor = settings->scale;
  if (squared < settings->least)
    factor /= settings->least;
  else if (squared < 1.0f)
    factor /= squared;
  orbit->z = orbit->z * factor + orbit->start;
  orbit->derivative = orbit->derivative * fabs(factor) + 1.0f;
}

kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void mandelbox(constant Settings *settings, global const float4 *restrict points,
               global float *restrict distances) {
  Orbit orbit = {points[get_global_id(0)].xyz, points[get_global_id(0)].xyz, 1.0f};
  for (int i = 0; i < settings->steps; ++i) {
    advance(&orbit, settings);
    if (dot(orbit.z, orbit.z) > 100.0f) break;
  }
  distances[get_global_id(0)] = length(orbit.z) / orbit.derivative;
}
