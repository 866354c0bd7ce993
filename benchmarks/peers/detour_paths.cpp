// Times whole paths: the nearest polygon twice, the corridor search, and string pulling.
// Reads a mesh and then rows of "x0 y0 x1 y1"; prints "length microseconds", with length -1 if the goal is not reached.
#include <recastnavigation/DetourNavMeshQuery.h>

#include <chrono>
#include <cmath>

#include "detour_mesh.h"

int main() {
  dtNavMesh mesh;
  dtNavMeshQuery query;
  dtQueryFilter filter;
  if (!read_mesh(stdin, mesh) || dtStatusFailed(query.init(&mesh, 65535))) return 1;

  const int most_polygons = 8192, most_corners = 4096;
  static dtPolyRef corridor[most_polygons];
  static float corners[3 * most_corners];
  float start[3] = {}, goal[3] = {}, box[3] = {0.05f, 1, 0.05f}, from[3], to[3];
  while (scanf("%f %f %f %f", start, start + 2, goal, goal + 2) == 4) {
    auto began = std::chrono::steady_clock::now();
    dtPolyRef first, last;
    int polygons = 0, count = 0;
    query.findNearestPoly(start, box, &filter, &first, from);
    query.findNearestPoly(goal, box, &filter, &last, to);
    query.findPath(first, last, from, to, &filter, corridor, &polygons, most_polygons);
    if (polygons) query.findStraightPath(from, to, corridor, polygons, corners, 0, 0, &count, most_corners);
    std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - began;

    double length = 0;
    for (float* p = corners + 3; p < corners + 3 * count; p += 3) length += hypot(p[0] - p[-3], p[2] - p[-1]);
    printf("%.6f %f\n", polygons && corridor[polygons - 1] == last ? length : -1.0, time.count());
  }
}
