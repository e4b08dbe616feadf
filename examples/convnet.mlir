// A small convolutional network, for any number of images: convolution, ReLU, pooling, a dense
// layer and softmax. convnet.py runs it.
!images = tensor<?x12x12x3xf32>
!features = tensor<?x12x12x8xf32>
!pooled = tensor<?x6x6x8xf32>
!scores = tensor<?x1x1x10xf32>
!each = tensor<?x1x1x1xf32>
!zero = tensor<1xf32>

func.func @main(%images: !images, %filters: tensor<8x3x3x3xf32>, %shifts: tensor<8xf32>,
                %weights: tensor<10x6x6x8xf32>, %biases: tensor<10xf32>) -> !scores {
  %zero = "tosa.const"() {values = dense<0.0> : !zero} : () -> !zero
  %sums = tosa.conv2d %images, %filters, %shifts, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!images, tensor<8x3x3x3xf32>, tensor<8xf32>, !zero, !zero) -> !features
  %features = tosa.clamp %sums {min_val = 0.0 : f32, max_val = 3.0e38 : f32} : (!features) -> !features
  %pooled = tosa.max_pool2d %features
      {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
      : (!features) -> !pooled

  // A filter as large as the image is a dense layer.
  %logits = tosa.conv2d %pooled, %weights, %biases, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!pooled, tensor<10x6x6x8xf32>, tensor<10xf32>, !zero, !zero) -> !scores

  %largest = tosa.reduce_max %logits {axis = 3 : i32} : (!scores) -> !each
  %shifted = tosa.sub %logits, %largest : (!scores, !each) -> !scores
  %powers = tosa.exp %shifted : (!scores) -> !scores
  %total = tosa.reduce_sum %powers {axis = 3 : i32} : (!scores) -> !each
  %inverse = tosa.reciprocal %total : (!each) -> !each
  %no_shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %scores = tosa.mul %powers, %inverse, %no_shift : (!scores, !each, tensor<1xi8>) -> !scores
  return %scores : !scores
}
