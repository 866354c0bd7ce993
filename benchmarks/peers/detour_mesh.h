// Builds a Detour mesh from the text that detour.py writes. The level's (x, y) is Detour's (x, 0, y).
#pragma once
#include <recastnavigation/DetourNavMesh.h>
#include <recastnavigation/DetourNavMeshBuilder.h>

#include <cstdio>
#include <vector>

inline bool read_mesh(FILE* file, dtNavMesh& mesh) {
  const int corners = 6;
  int vertex_count, polygon_count;
  dtNavMeshCreateParams params{};
  if (fscanf(file, "%d %d %f %f %f %f %f", &vertex_count, &polygon_count, &params.cs, params.bmin, params.bmin + 2,
             params.bmax, params.bmax + 2) != 7)
    return false;
  std::vector<unsigned short> vertices(3 * vertex_count), polygons(2 * corners * polygon_count), flags(polygon_count, 1);
  std::vector<unsigned char> areas(polygon_count, 0);
  for (int i = 0; i < vertex_count; i++)
    if (fscanf(file, "%hu %hu", &vertices[3 * i], &vertices[3 * i + 2]) != 2) return false;
  for (auto& number : polygons)
    if (fscanf(file, "%hu", &number) != 1) return false;

  params.verts = vertices.data();
  params.vertCount = vertex_count;
  params.polys = polygons.data();
  params.polyCount = polygon_count;
  params.nvp = corners;
  params.polyFlags = flags.data();
  params.polyAreas = areas.data();
  params.ch = params.cs;
  params.buildBvTree = true;
  params.bmax[1] = params.walkableClimb = 1;
  params.walkableHeight = 2;
  unsigned char* data;
  int size;
  return dtCreateNavMeshData(&params, &data, &size) && dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA));
}
