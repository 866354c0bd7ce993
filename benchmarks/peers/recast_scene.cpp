// Builds a navmesh from raw geometry with Recast, as its demo does, and times Detour between random points of it.
// Reads "radius height climb slope cell pairs vertices triangles", and then both arrays, with y up.
// Prints rows of eight numbers: first the seconds to build and the area in plan, and then for each pair its start, its
// goal, the path's length in plan (-1 if there is none) and its least time in microseconds.
#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>
#include <recastnavigation/Recast.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <random>
#include <vector>

#include "cpu_time.h"

const int ROUNDS = 5, LONGEST = 8192;

struct Agent {
  float radius, height, climb, slope, cell;
};

static bool build(const Agent& agent, const std::vector<float>& vertices, const std::vector<int>& triangles,
                  rcPolyMeshDetail& detail, dtNavMesh& mesh) {
  float low[3], high[3], cell = agent.cell, rise = cell * 2 / 3;
  int nv = vertices.size() / 3, nt = triangles.size() / 3, columns, rows;
  int tall = ceilf(agent.height / rise), step = floorf(agent.climb / rise);
  rcContext log(false);
  rcCalcBounds(vertices.data(), nv, low, high);
  high[1] += agent.height;
  rcCalcGridSize(low, high, cell, &columns, &rows);
  auto& solid = *rcAllocHeightfield();
  auto& open = *rcAllocCompactHeightfield();
  auto& outlines = *rcAllocContourSet();
  auto& polygons = *rcAllocPolyMesh();
  std::vector<unsigned char> kinds(nt, 0);
  rcCreateHeightfield(&log, solid, columns, rows, low, high, cell, rise);
  rcMarkWalkableTriangles(&log, agent.slope, vertices.data(), nv, triangles.data(), nt, kinds.data());
  rcRasterizeTriangles(&log, vertices.data(), nv, triangles.data(), kinds.data(), nt, solid, step);
  rcFilterLowHangingWalkableObstacles(&log, step, solid);
  rcFilterLedgeSpans(&log, tall, step, solid);
  rcFilterWalkableLowHeightSpans(&log, tall, solid);
  if (!rcBuildCompactHeightfield(&log, tall, step, solid, open) ||
      !rcErodeWalkableArea(&log, ceilf(agent.radius / cell), open) || !rcBuildDistanceField(&log, open) ||
      !rcBuildRegions(&log, open, 0, 64, 400) || !rcBuildContours(&log, open, 1.3f, 12 / cell, outlines) ||
      !rcBuildPolyMesh(&log, outlines, 6, polygons) ||
      !rcBuildPolyMeshDetail(&log, polygons, open, 6 * cell, rise, detail))
    return false;
  std::fill_n(polygons.flags, polygons.npolys, 1);
  dtNavMeshCreateParams p{};
  p.verts = polygons.verts, p.vertCount = polygons.nverts, p.polys = polygons.polys, p.polyCount = polygons.npolys;
  p.polyAreas = polygons.areas, p.polyFlags = polygons.flags, p.nvp = polygons.nvp;
  p.detailMeshes = detail.meshes, p.detailVerts = detail.verts, p.detailVertsCount = detail.nverts;
  p.detailTris = detail.tris, p.detailTriCount = detail.ntris;
  p.walkableHeight = agent.height, p.walkableRadius = agent.radius, p.walkableClimb = agent.climb;
  p.cs = cell, p.ch = rise, p.buildBvTree = true;
  rcVcopy(p.bmin, polygons.bmin), rcVcopy(p.bmax, polygons.bmax);
  unsigned char* data;
  int size;
  return dtCreateNavMeshData(&p, &data, &size) && !dtStatusFailed(mesh.init(data, size, 0));
}

static double area_of(const rcPolyMeshDetail& detail) {
  double area = 0;
  for (int i = 0; i < detail.nmeshes; i++)
    for (unsigned k = 0; k < detail.meshes[4 * i + 3]; k++) {
      const float* base = detail.verts + 3 * detail.meshes[4 * i];
      const unsigned char* t = detail.tris + 4 * (detail.meshes[4 * i + 2] + k);
      const float *a = base + 3 * t[0], *b = base + 3 * t[1], *c = base + 3 * t[2];
      area += fabs((b[0] - a[0]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[0] - a[0])) / 2;
    }
  return area;
}

static float draw() {
  static std::mt19937 lots(1);
  return (lots() >> 8) / 16777216.0f;
}

static void print_pair(const dtNavMeshQuery& query, float height) {
  static dtPolyRef corridor[LONGEST];
  static float corners[3 * LONGEST];
  dtQueryFilter filter;
  dtPolyRef a, b;
  float start[3], goal[3], from[3], to[3], box[3] = {0.1f, height / 2, 0.1f};
  query.findRandomPoint(&filter, draw, &a, start);
  query.findRandomPoint(&filter, draw, &b, goal);
  int faces = 0, count = 0;
  double least = INFINITY, length = 0;
  for (int round = 0; round < ROUNDS; round++) {
    auto began = std::chrono::steady_clock::now();  // the processor's clock takes too long to read for this
    query.findNearestPoly(start, box, &filter, &a, from);
    query.findNearestPoly(goal, box, &filter, &b, to);
    query.findPath(a, b, from, to, &filter, corridor, &faces, LONGEST);
    if (faces) query.findStraightPath(from, to, corridor, faces, corners, 0, 0, &count, LONGEST);
    least = std::min(least, std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began).count());
  }
  for (int i = 3; i < 3 * count; i += 3) length += hypot(corners[i] - corners[i - 3], corners[i + 2] - corners[i - 1]);
  for (float* point : {start, goal}) printf("%f %f %f ", point[0], point[1], point[2]);
  printf("%f %f\n", faces && corridor[faces - 1] == b ? length : -1.0, least);
}

int main() {
  Agent agent;
  int pairs, nv, nt;
  std::cin >> agent.radius >> agent.height >> agent.climb >> agent.slope >> agent.cell >> pairs >> nv >> nt;
  std::vector<float> vertices(3 * nv);
  std::vector<int> triangles(3 * nt);
  for (auto& value : vertices) std::cin >> value;
  for (auto& index : triangles) std::cin >> index;
  if (!std::cin) return 2;

  auto& detail = *rcAllocPolyMeshDetail();
  dtNavMesh mesh;
  dtNavMeshQuery query;
  double began = microseconds();
  if (!build(agent, vertices, triangles, detail, mesh)) return 3;
  double seconds = (microseconds() - began) / 1e6;
  if (dtStatusFailed(query.init(&mesh, 65535))) return 3;
  printf("%f %f 0 0 0 0 0 0\n", seconds, area_of(detail));
  while (pairs--) print_pair(query, agent.height);
}
