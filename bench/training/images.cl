// For the profile: the images, vectors and helpers of a photo editor.
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

typedef struct {
  float4 gain;
  float matrix[9];
  float gamma, limit;
  int mode;
} Settings;

float4 transform(float4 pixel, constant float *matrix) {
  return (float4)(dot(vload3(0, matrix), pixel.xyz), dot(vload3(1, matrix), pixel.xyz),
                  dot(vload3(2, matrix), pixel.xyz), pixel.w);
}

float4 to_polar(float4 pixel) {
  float hue = atan2(pixel.z, pixel.y);
  return (float4)(cbrt(pixel.x), hypot(pixel.y, pixel.z), hue < 0 ? hue + 2 * M_PI_F : hue, pixel.w);
}

float look_up(read_only image2d_t table, float x) {
  int index = clamp((int)(x * 0x10000), 0, 0xffff);
  return read_imagef(table, nearest, (int2)(index & 0xff, index >> 8)).x;
}

kernel void develop(read_only image2d_t in, write_only image2d_t out, int width, int height,
                    read_only image2d_t table, constant Settings *settings) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float4 pixel = transform(read_imagef(in, nearest, (int2)(x, y)) * settings->gain, settings->matrix);
  switch (settings->mode) {
  case 0: pixel = to_polar(pixel); break;
  case 1: pixel = pow(fmax(pixel, 0.0f), (float4)settings->gamma); break;
  case 2: pixel.xy = (float2)(look_up(table, pixel.x), look_up(table, pixel.y)); break;
  case 3: pixel = select(pixel, log2(pixel) / settings->limit, isgreater(pixel, (float4)1)); break;
  default: pixel = mix(pixel, native_sqrt(fabs(pixel)), smoothstep(0.0f, 1.0f, pixel.w));
  }
  write_imagef(out, (int2)(x, y), clamp(pixel, 0.0f, settings->limit));
}

kernel void denoise(read_only image2d_t in, write_only image2d_t out, int radius, float sigma,
                    float2 shift, local float4 *rows) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 centre = read_imagef(in, linear, convert_float2(at) + shift), sum = 0;
  float total = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    rows[get_local_id(0)] = read_imagef(in, nearest, at + (int2)(0, dy));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int dx = -radius; dx <= radius; ++dx) {
      float4 other = rows[min(max((int)get_local_id(0) + dx, 0), (int)get_local_size(0) - 1)];
      float weight = exp(-distance(other, centre) / sigma);
      sum += weight * other;
      total += weight;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (all(at < get_image_dim(out))) write_imagef(out, at, sum / total);
}

kernel void scale_bytes(global const uchar *from, int step, global uchar *to, int columns,
                        float factor) {
  int x = get_global_id(0), offset = mad24((int)get_global_id(1), step, x * 4);
  if (x >= columns) return;
  float4 value = convert_float4(*(global const uchar4 *)(from + offset));
  short4 edge = convert_short4_sat(value) - convert_short4(vload4(1, from + offset));
  vstore3(convert_uchar3_sat_rte(fma(value, factor, convert_float4(abs(edge))).zyx), 0, to + offset);
}
