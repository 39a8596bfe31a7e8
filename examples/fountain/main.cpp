// Saves the fountain as it is after three seconds. Run it in this folder, with the name of the PNG to write.
#include <iostream>

#include "../save_png.hpp"
#include "fountain.hpp"

int main(int count, char** arguments) try {
  const spry::Runtime runtime = spry::runtime();
  const spry::Texture picture = runtime.texture({.width = 640, .height = 360, .format = "rgba8unorm"});
  spry::Frame frame = runtime.frame();
  Fountain(runtime, "rgba8unorm").record(frame, 180, picture);
  frame.submit();
  save_png(picture, count > 1 ? arguments[1] : "fountain.png");
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
