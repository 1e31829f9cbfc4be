#!/bin/bash
# The same as record.sh, where the layer resets and reads queries from the host, as on a GPU.
export VK_INSTANCE_LAYERS=$VK_INSTANCE_LAYERS:VK_LAYER_ZEVK_as_gpu
export VK_ADD_LAYER_PATH=$ZEVK_BUILD_DIR/tests/layer${VK_ADD_LAYER_PATH:+:$VK_ADD_LAYER_PATH}
AS_GPU=yes exec bash "$ZEVK_SOURCE_DIR/tests/layer/record.sh"
